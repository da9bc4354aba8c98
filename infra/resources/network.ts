import { Annotations, Stack } from 'aws-cdk-lib';
import { type ISecurityGroup, type IVpc, SecurityGroup, Subnet, type SubnetSelection, Vpc } from 'aws-cdk-lib/aws-ec2';
import type { Construct } from 'constructs';
import { ConfigError } from '../../functions/fields/problems';
import type { VpcPlacement } from '../../functions/model/config';
import type { LagwardenProps } from '../props';

export interface Network {
  readonly vpc: IVpc;
  readonly vpcSubnets?: SubnetSelection;
  readonly securityGroups: ISecurityGroup[];
}

type NetworkProps = Pick<LagwardenProps, 'vpc' | 'vpcSubnets' | 'securityGroups'>;

export function networkOf(scope: Construct, { vpc, vpcSubnets, securityGroups }: NetworkProps): Network | undefined {
  if (!vpc) {
    if (!vpcSubnets && !securityGroups) return undefined;
    const path = [vpcSubnets ? 'vpcSubnets' : 'securityGroups'];
    throw new ConfigError([{ path, message: 'is given without vpc. Give the vpc too, or leave this out.' }]);
  }
  if (vpc.selectSubnets(vpcSubnets).hasPublic) {
    const message = 'selects public subnets, from which a function cannot reach AWS. Select private ones.';
    throw new ConfigError([{ path: ['vpcSubnets'], message }]);
  }
  return { vpc, vpcSubnets, securityGroups: securityGroups?.length ? [...securityGroups] : [newGroup(scope, vpc)] };
}

function newGroup(scope: Construct, vpc: IVpc): ISecurityGroup {
  const group = new SecurityGroup(scope, 'Network', {
    vpc,
    description: 'The sampler and the remediator of Lagwarden',
  });
  const reason = "With all outbound traffic allowed, `connections.allowTo` need only open the brokers' side.";
  Annotations.of(group).acknowledgeWarning('@aws-cdk/aws-ec2:ipv4IgnoreEgressRule', reason);
  return group;
}

/** Looks nothing up, so that synth needs no account. */
export function importNetwork(scope: Construct, { id, subnets, securityGroups }: VpcPlacement): NetworkProps {
  const importSubnet = (subnetId: string) => {
    const subnet = Subnet.fromSubnetId(scope, subnetId, subnetId);
    Annotations.of(subnet).acknowledgeWarning('@aws-cdk/aws-ec2:noSubnetRouteTableId', 'No route is changed.');
    return subnet;
  };
  return {
    // The CDK asks for zones, but given the subnets it does not use them.
    vpc: Vpc.fromVpcAttributes(scope, id, { vpcId: id, availabilityZones: [Stack.of(scope).region] }),
    vpcSubnets: { subnets: subnets.map(importSubnet) },
    securityGroups: securityGroups.map((group) => SecurityGroup.fromSecurityGroupId(scope, group, group)),
  };
}
